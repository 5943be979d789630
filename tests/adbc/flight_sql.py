"""As much of a Flight SQL server as the driver needs, over a DuckDB in memory."""

import duckdb
import pyarrow as pa
from pyarrow import flight

from tools.servers.process import LOOPBACK

PACKAGE = "type.googleapis.com/arrow.flight.protocol.sql."
CATALOG = {
    "CommandGetCatalogs": "select 'memory' catalog_name",
    "CommandGetDbSchemas": "select 'memory' catalog_name, 'main' db_schema_name",
    "CommandGetTables": "select database_name catalog_name, schema_name db_schema_name, table_name,"
    " 'TABLE' table_type from duckdb_tables()",
}
NOT_NULL = {
    "CommandGetCatalogs": ["catalog_name"],
    "CommandGetDbSchemas": ["db_schema_name"],
    "CommandGetTables": ["table_name", "table_type"],
}
CREATE_IF_MISSING = 1


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(message):
    """Maps the numbers of a Protocol Buffers message's fields to their integers or bytes."""
    rest = iter(message)

    def take_varint(byte):
        return byte if byte < 128 else byte & 127 | take_varint(next(rest)) << 7

    found = {}
    for first in rest:
        tag = take_varint(first)
        value = take_varint(next(rest))
        found[tag >> 3] = bytes(next(rest) for _ in range(value)) if tag & 7 == 2 else value
    return found


def command_of(message):
    wrapper = fields(message)
    return wrapper[1].decode().removeprefix(PACKAGE), fields(wrapper.get(2, b""))


class Server(flight.FlightServerBase):
    """Has no transactions, and with `ingests` off no bulk ingest."""

    def __init__(self):
        super().__init__(f"grpc://{LOOPBACK}:0")
        self.uri = f"grpc://{LOOPBACK}:{self.port}"
        self.database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        self.ingests = True

    def rows(self, sql):
        return self.database.cursor().execute(sql).fetchall()

    def answer(self, message):
        name, command = command_of(message)
        if name != "CommandStatementQuery" and name not in CATALOG:
            raise NotImplementedError(name)
        table = (
            self.database.cursor().sql(CATALOG.get(name) or command[1].decode()).to_arrow_table()
        )
        required = NOT_NULL.get(name, [])
        return table.cast(pa.schema(f.with_nullable(f.name not in required) for f in table.schema))

    def get_flight_info(self, context, descriptor):
        endpoint = flight.FlightEndpoint(descriptor.command, [])
        return flight.FlightInfo(self.answer(descriptor.command).schema, descriptor, [endpoint])

    def do_get(self, context, ticket):
        return flight.RecordBatchStream(self.answer(ticket.ticket))

    def do_put(self, context, descriptor, reader, writer):
        name, command = command_of(descriptor.command)
        cursor = self.database.cursor()
        if name == "CommandStatementUpdate":
            [changed] = cursor.execute(command[1].decode()).fetchone() or [0]
        elif name == "CommandStatementIngest" and self.ingests:
            rows = reader.read_all()
            changed, table = rows.num_rows, command[2].decode()
            if fields(command[1]).get(1) == CREATE_IF_MISSING:
                cursor.from_arrow(rows).create(table)
            else:
                cursor.from_arrow(rows).insert_into(table)
        else:
            raise NotImplementedError(name)
        writer.write(b"\x08" + varint(changed))

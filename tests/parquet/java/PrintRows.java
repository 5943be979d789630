import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.StringJoiner;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.api.ReadSupport;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.Type;

/**
 * Reads files with parquet-java. Each argument is "INPUT,OUTPUT" for all rows, or
 * "INPUT,OUTPUT,COLUMN,TEXT" for every row that statistics, the page index and bloom filters
 * cannot rule out for COLUMN = TEXT. A row becomes a line of JSON that holds its stored values.
 */
public final class PrintRows {
  private PrintRows() {}

  public static void main(String[] arguments) throws IOException {
    for (String argument : arguments) {
      String[] parts = argument.split(",");
      ParquetReader.Builder<Group> builder = new GroupReaderBuilder(Path.of(parts[0]));
      builder.usePageChecksumVerification();
      if (parts.length > 2) {
        var equal = FilterApi.eq(FilterApi.binaryColumn(parts[2]), Binary.fromString(parts[3]));
        builder.withFilter(FilterCompat.get(equal)).useRecordFilter(false);
      }
      try (ParquetReader<Group> reader = builder.build();
          BufferedWriter out = Files.newBufferedWriter(Path.of(parts[1]))) {
        for (Group row = reader.read(); row != null; row = reader.read()) {
          out.write(show(row) + "\n");
        }
      }
    }
  }

  /** Shows a group as a list with the list of each field's values. */
  private static String show(Group group) {
    StringJoiner fields = new StringJoiner(",", "[", "]");
    for (int field = 0; field < group.getType().getFieldCount(); field++) {
      StringJoiner values = new StringJoiner(",", "[", "]");
      for (int i = 0; i < group.getFieldRepetitionCount(field); i++) {
        values.add(show(group, field, i));
      }
      fields.add(values.toString());
    }
    return fields.toString();
  }

  private static String show(Group group, int field, int index) {
    Type type = group.getType().getType(field);
    if (!type.isPrimitive()) {
      return show(group.getGroup(field, index));
    }
    return switch (type.asPrimitiveType().getPrimitiveTypeName()) {
      case BINARY, FIXED_LEN_BYTE_ARRAY ->
          '"' + HexFormat.of().formatHex(group.getBinary(field, index).getBytes()) + '"';
      case FLOAT -> Double.toString(group.getFloat(field, index));
      default -> group.getValueToString(field, index);
    };
  }

  private static final class GroupReaderBuilder extends ParquetReader.Builder<Group> {
    GroupReaderBuilder(Path file) {
      super(new LocalInputFile(file));
    }

    @Override
    protected ReadSupport<Group> getReadSupport() {
      return new GroupReadSupport();
    }
  }
}

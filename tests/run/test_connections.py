import json
import stat

import pytest


def listed(bowshot, **options):
    found = json.loads(bowshot.run("conns", "list", "--json", **options).stdout)
    return {entry["name"]: (entry["type"], entry["origin"]) for entry in found}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return str(path)


def test_later_places_win(bowshot, tmp_path):
    dbt = write(
        tmp_path / ".dbt/profiles.yml",
        "p: {outputs: {a: &x {type: postgres}, b: *x, c: *x, d: *x}}",
    )
    slings = write(
        tmp_path / ".sling/env.yaml",
        "connections: {p_b: &x {type: mysql}, p_c: *x, p_d: *x, m: {type: mongodb}}",
    )
    own = write(
        tmp_path / ".bowshot/env.yaml", "connections: {p_c: 'sqlite:///c', p_d: 'sqlite:///d'}"
    )
    assert listed(bowshot, env={"P_D": "{type: s3, bucket: b}", "PROXY": "http://x"}) == {
        "LOCAL": ("file", "built-in"),
        "M": ("not supported", slings),
        "P_A": ("postgres", dbt),
        "P_B": ("mysql", slings),
        "P_C": ("sqlite", own),
        "P_D": ("s3", "environment"),
    }


@pytest.mark.parametrize("place", ["sling", "dbt"])
def test_properties_reach_a_real_server(bowshot, tmp_path, pg, place):
    info = pg.connection.info
    common = f"type: postgres, host: {info.host}, port: {info.port}, user: {info.user}, schema: s"
    if place == "sling":
        text = f"connections: {{w_dev: {{{common}, database: {pg.name}, password: '${{PW}}'}}}}"
        write(tmp_path / ".sling/env.yaml", text)
    else:
        secret = "\"{{ env_var('PW') }}\""
        text = (
            f"w: {{outputs: {{dev: {{{common}, dbname: {pg.name}, pass: {secret}, threads: 4}}}}}}"
        )
        write(tmp_path / ".dbt/profiles.yml", text)
    write(tmp_path / ".env.sling", f"PW='{info.password}'\n")

    bowshot.run("conns", "test", "w_dev")
    bowshot.run(
        "conns",
        "exec",
        "w_dev",
        "create schema s; create table s.t (n numeric(4,1))",
        "insert into s.t values (1.5)",
    )
    assert bowshot.run("conns", "exec", "w_dev", "select n from s.t").stdout == b"n\n1.5\n"
    found = bowshot.run("conns", "discover", "w_dev", "-p", "s.*", "--columns", "-o", "csv")
    assert found.stdout == b'schema,name,column,type\ns,t,n,"numeric(4,1)"\n'
    assert bowshot.run("copy", "W_DEV", "-", "--table", "s.t").stdout == b"n\n1.5\n"
    assert (
        bowshot.run("run", "--src-conn", "w_dev", "--src-stream", "t", "--stdout").stdout
        == b"n\n1.5\n"
    )


def test_x3_no_password_is_shown(bowshot, pg):
    info = pg.connection.info
    url = f"postgres://{info.user}:canary%40pw@{info.host}:{info.port}/{pg.name}"
    for code, arguments in (
        (0, ["conns", "list"]),
        (0, ["conns", "set", "SAVED", f"url={url}"]),
        (1, ["conns", "test", "SAVED"]),
        (2, ["conns", "set", "X", url]),
        (
            1,
            [
                "run",
                "--src-conn",
                url,
                "--src-stream",
                "public.t",
                "--stdout",
                "--env",
                "SLING_RETRIES: 0",
            ],
        ),
        (
            2,
            [
                "run",
                "--src-conn",
                url.replace("postgres", "oracle"),
                "--src-stream",
                "t",
                "--stdout",
            ],
        ),
        (1, ["copy", "PG", "out/", "--table", "public.*"]),
    ):
        done = bowshot.run(*arguments, "-v", code=code, env={"PG": url})
        assert "canary" not in done.stderr + done.stdout.decode()


def test_a_keyword_string_is_a_connection(bowshot, pg):
    info = pg.connection.info
    login = f"host={info.host} port={info.port} user={info.user} dbname={pg.name} password="
    flags = ("--src-stream", "select current_database() d", "--stdout")
    done = bowshot.run("run", "--src-conn", login + info.password, *flags)
    assert done.stdout.decode() == f"d\n{pg.name}\n"
    hook = f"{{query: select 1, connection: {login}canary}}"
    write(
        bowshot.folder / "r.yaml",
        f"{{source: LOCAL, target: LOCAL, streams: {{}}, hooks: {{start: [{hook}]}}}}",
    )
    said = bowshot.run("run", "r.yaml", "-v", code=1).stderr
    assert "authentication failed" in said
    assert "canary" not in said


def test_set_and_unset_keep_the_rest_of_a_private_file(bowshot, tmp_path):
    path = tmp_path / ".bowshot/env.yaml"
    kept = "# Mine\nconnections:\n    KEPT:  # and this\n        type: sqlite\nenv: {A: b}\n"
    write(path, kept)
    bowshot.run("conns", "set", "data", "type=file", "url=file://elsewhere")
    bowshot.run("conns", "set", "DATA", f'url=file://{tmp_path}/a: "b"')
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    write(tmp_path / 'a: "b"/t.csv', "n\n1\n")
    assert bowshot.run("copy", "DATA/t.csv", "-").stdout == b"n\n1\n"
    assert b"t.csv" in bowshot.run("conns", "discover", "data").stdout
    assert (
        "Did you mean host?"
        in bowshot.run("conns", "set", "p", "type=postgres", "hots=x", code=2).stderr
    )
    bowshot.run("conns", "unset", "data")
    assert path.read_text() == kept

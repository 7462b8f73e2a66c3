import pytest

from burnnode.config import ConfigError, read_config
from tests.support.requirements import ROOT


def config_of(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "burnnode.toml"
    path.write_bytes(text.encode(encoding))
    return read_config(path)


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.toml")), ids=lambda path: path.name)
def test_example_parses(path):
    assert read_config(path).destinations


def test_defaults_listen_on_loopback_only():
    node = read_config(None).node
    assert (node.ae_title, node.host, node.port, node.quiet_seconds) == ("BURNNODE", "127.0.0.1", 11112, 1.0)


def test_paths_start_at_the_files_folder(tmp_path):
    config = config_of(tmp_path, '[node]\ndata_dir = "data"\n[analyzers.Inhalation]\nmodel = "models/a"')
    assert config.node.data_dir == tmp_path / "data"
    assert config.analyzers["inhalation"]["model"] == str(tmp_path / "models/a")


def test_file_saved_by_notepad_reads_the_same(tmp_path):
    assert config_of(tmp_path, '[node]\r\nport = "104"\r\n', "utf-8-sig").node.port == 104


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[senders]]\nae_title = "A"\nhost = "192.0.2.*"', "network such as"),
        (
            '[[destinations]]\nname = "a"\nae_title = "A"\nhost = "pacs:104"\nport = 1',
            r"destinations\[1\].host",
        ),
        ('[destinations]\nname = "a"', "double brackets"),
        ("[node]\nprot = 104", "node.prot: unknown key"),
        ('[node]\nhost = "0.0.0.0"', r"\[\[senders\]\]"),
        ('[node]\nae_title = "A TITLE THAT IS TOO LONG"', "1 to 16"),
        ('[[senders]]\nae_title = "A"\nhost = "192.0.2.0/99"', r"senders\[1\].host"),
        ('[[routes]]\nmatch = { modality = "XC" }\nanalyzers = []', "'modality' is not"),
        ('[node]\ndata_dir = "C:\\Users\\data"', "single ones"),
        ('[[destinations]]\nname = "a"\nae_title = "A"\nhost = "h"\nport = 1\n' * 2, "name of its own"),
    ],
)
def test_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        config_of(tmp_path, text)


def test_utf16_file_says_how_to_save_it(tmp_path):
    with pytest.raises(ConfigError, match="save it again as UTF-8"):
        config_of(tmp_path, "[node]", "utf-16")

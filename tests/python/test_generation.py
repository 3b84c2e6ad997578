"""`anesim.generate`, against the command line and the tokens of Transformers."""

import json
import subprocess

import huggingface_hub
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import anesim
from scripts.anesim_cli import PROGRAM
from tests.answers.test_generate import CASES, NEW_TOKENS, PROMPT, Folder


@pytest.fixture
def folder(tmp_path):
    tokenizer = Tokenizer(models.WordLevel({f"w{i}": i for i in range(96)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return Folder(tmp_path).model("llama", sharded=True).path


def words(tokens):
    return " ".join(f"w{token}" for token in tokens)


def test_a_generation_is_the_command_lines(folder):
    flags = ["--prompt-tokens=9", "--new-tokens=3", "--kv-format=int8", "--json=-"]
    printed = subprocess.check_output([PROGRAM, "generate", folder, *flags])
    result = anesim.generate(folder, prompt_tokens=9, new_tokens=3, kv_format="int8")
    assert dict(result) == json.loads(printed)
    assert result.text is None
    assert "tokens a second" in repr(result)


def test_a_hub_name_and_text(folder, monkeypatch):
    asked = []

    def download(name, allow_patterns):
        asked.append((name, allow_patterns))
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    result = anesim.generate("someone/tiny", words(PROMPT), new_tokens=NEW_TOKENS)
    assert result.text == words(CASES["llama"]["tokens"])
    anesim.generate("someone/tiny", prompt_tokens=4, new_tokens=2)
    assert asked[1] == ("someone/tiny", ["config.json"])


def test_a_folder_is_sent_whole_to_another_process(folder, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    anesim.Model(folder).pack().unpack(elsewhere)
    tokens = anesim.generate(elsewhere, tokens=PROMPT, new_tokens=3).tokens
    assert tokens == CASES["llama"]["tokens"][:3]


def test_options_belong_to_their_commands(folder):
    with pytest.raises(TypeError, match="new_tokens is an option of generate only"):
        anesim.run(folder, new_tokens=2)
    with pytest.raises(TypeError, match="dims is an option of run"):
        anesim.generate(folder, prompt_tokens=2, new_tokens=2, dims={"batch": 2})
    with pytest.raises(anesim.Error, match="cannot generate tokens"):
        anesim.generate("resnet18", prompt_tokens=2, new_tokens=2)

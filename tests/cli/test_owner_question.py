import os
import pty
import subprocess

import pytest

from custodian.config.settings import load_settings
from tests.support.processes import Command


@pytest.mark.slow
@pytest.mark.parametrize("shown", [True, False])
def test_init_asks_for_the_owners_name_only_if_input_and_output_are_both_a_terminal(tmp_path, shown):
    command = Command(tmp_path / "home", llm_model="chosen.gguf")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Ana  Reis\nNita, AR,\n")
    output = terminal if shown else subprocess.DEVNULL
    subprocess.run([*command.words, "init"], env=command.env, stdin=terminal, stdout=output, check=True, timeout=120)
    for end in (keyboard, terminal):
        os.close(end)
    settings = load_settings(command.home)
    assert (settings.owner_name, settings.owner_aliases) == (("Ana Reis", ["Nita", "AR"]) if shown else ("", []))

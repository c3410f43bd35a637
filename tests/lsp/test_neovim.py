"""Headless Neovim, set up by the very code that docs/neovim.md gives."""
# ruff: noqa: E501

import ast
import json
import os
import re
import subprocess
from pathlib import Path

from tests.scripted import WARY
from tests.servers import MODEL, program

DOCS = Path(__file__).parents[2] / "docs" / "neovim.md"
STUB = '# 😀\ndef count_vowels(text):\n    """Count the vowels in text, using a loop."""\n'
DRIVER = """
vim.lsp.config("falter", { settings = { falter = { model = vim.env.MODEL, profile = vim.env.PROFILE } } })
vim.cmd.edit("vowels.py")
vim.bo.filetype = "python"
assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "no server")
vim.api.nvim_win_set_cursor(0, { 2, 0 })
vim.cmd.FalterGenerate()
assert(vim.wait(200000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostics")

local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n") .. "\\n" end
local found = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })[1]
local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = found.user_data.lsp.range.start }
local result = {
  generated = text(),
  message = found.message,
  marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1],
  hover = select(2, next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 60000))).result.contents.value,
}
vim.cmd.undo()
result.undone = text()
io.stdout:write(vim.json.encode(result))
"""


def test_generate_hover_and_undo(tmp_path):
    (setup,) = re.findall(r"```lua\n(.*?)```", DOCS.read_text(), re.DOTALL)
    (tmp_path / "drive.lua").write_text(setup + DRIVER)
    (tmp_path / "vowels.py").write_text(STUB)
    program("falter")
    done = subprocess.run(
        [program("nvim"), "--headless", "--clean", "-n", "-l", "drive.lua"],
        cwd=tmp_path,
        env=os.environ | {"MODEL": MODEL, "PROFILE": str(WARY), "XDG_STATE_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert len(ast.parse(result["generated"]).body[0].body) > 1
    assert f"instead of `{result['marked']}`" in result["message"]
    assert "The model nearly wrote" in result["hover"]
    assert result["undone"] == STUB

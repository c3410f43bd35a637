"""Headless Neovim, set up by the very code that docs/guide/editors.md gives."""
# ruff: noqa: E501

import ast
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.scripted import WARY
from tests.servers import MODEL, program

pytestmark = pytest.mark.model

DOCS = Path(__file__).parents[2] / "docs" / "guide" / "editors.md"
STUB = '# 😀\ndef count_vowels(text):\n    """Count the vowels in text, using a loop."""\n'
DRIVER = """
vim.lsp.config("falter", { settings = { falter = { model = vim.env.MODEL, profile = vim.env.PROFILE, repair_tokens = 60 } } })
vim.cmd.edit("vowels.py")
vim.bo.filetype = "python"
assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "no server")
vim.api.nvim_win_set_cursor(0, { 2, 0 })
vim.cmd.FalterGenerate()
local function quoted() return vim.iter(vim.diagnostic.get(0)):find(function(each) return each.message:find("instead of") end) end
assert(vim.wait(200000, function() return quoted() ~= nil end), "no diagnostics")

local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n") .. "\\n" end
local found = quoted()
local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = found.user_data.lsp.range.start }
local result = {
  generated = text(),
  message = found.message,
  marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1],
  hover = select(2, next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 60000))).result.contents.value,
}
vim.cmd.undo()
result.undone = text()

vim.api.nvim_buf_set_lines(0, 0, -1, true, { "def f(n):", "    return lost", "def g(n):", "    return n + gone" })
vim.cmd("3,4FalterCheck")
local function undefined() return vim.tbl_filter(function(each) return each.code == "undefined-name" end, vim.diagnostic.get(0)) end
assert(vim.wait(200000, function() return #undefined() > 0 end), "nothing checked")
result.checked = vim.tbl_map(function(each) return each.lnum end, undefined())

vim.ui.select = function(items, options, choose)
  result.offered = options.format_item(items[1])
  choose(items[1])
end
vim.api.nvim_win_set_cursor(0, { 4, 4 })
vim.cmd.FalterCandidates()
assert(vim.wait(200000, function() return not text():find("gone") end), "no candidate")
io.stdout:write(vim.json.encode(result))
"""


def test_generate_hover_undo_check_and_choose(tmp_path):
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
    assert result["checked"] == [3]
    assert result["offered"].startswith("Better: Writes `")

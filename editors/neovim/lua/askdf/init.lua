-- The commands. Everything that they do happens in the server: see docs/protocol.md.
local M = {}

local TABLE_EXTENSIONS = { 'csv', 'tsv', 'tab', 'psv', 'jsonl', 'ndjson' }

local SERVER_COMMANDS = {
  again = 'tryAgain',
  all = 'runAll',
  answer = 'answer',
  cancel = 'cancel',
  evidence = 'evidence',
  export = 'export',
  fix = 'fix',
  notebook = 'openNotebook',
  other = 'useOther',
  result = 'grid',
  run = 'run',
}

local function complain(message)
  vim.notify('askdf: ' .. message, vim.log.levels.ERROR)
end

local function is_notebook(name)
  return vim.endswith(name, '.ask.py')
end

---@return vim.lsp.Client?
local function running_client()
  return vim.lsp.get_clients({ name = 'askdf' })[1]
end

---@return vim.lsp.Client?
local function start_client()
  local config = vim.deepcopy(vim.lsp.config.askdf)
  config.root_dir = nil
  if type(config.cmd) == 'table' and vim.fn.executable(config.cmd[1]) == 0 then
    return complain(config.cmd[1] .. ' is not on PATH; see :checkhealth askdf.')
  end
  -- A table without a file type has not been attached yet, and its unsaved text is what must be read.
  vim.lsp.start(config, { attach = M.serves(vim.api.nvim_buf_get_name(0)) })
  vim.wait(10000, function()
    return running_client() ~= nil
  end, 10)
  return running_client() or complain('the server did not start; see :checkhealth askdf.')
end

local function send(client, command, argument)
  if client then
    client:exec_cmd({ title = command, command = 'askdf.server.' .. command, arguments = { argument } })
  end
end

local function ask_about(uri, question)
  local client = start_client()
  if not client then
    return
  end
  -- An open hover would hide the answer.
  pcall(vim.api.nvim_win_close, vim.b.lsp_floating_preview, false)
  if vim.trim(question) ~= '' then
    return send(client, 'ask', { uri = uri, question = question })
  end
  send(client, 'warm', { uri = uri })
  vim.ui.input({ prompt = 'Ask: ' }, function(typed)
    if typed and vim.trim(typed) ~= '' then
      send(client, 'ask', { uri = uri, question = typed })
    end
  end)
end

---Whether a file of this name is a notebook, or a table that can be edited as text.
---@param name string
function M.serves(name)
  return is_notebook(name) or vim.list_contains(TABLE_EXTENSIONS, vim.fn.fnamemodify(name, ':e'):lower())
end

---@param buffer integer
function M.attach(buffer)
  if not is_notebook(vim.api.nvim_buf_get_name(buffer)) then
    return require('askdf.display').draw_evidence()
  end
  vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
end

---Asks about the current table or notebook; with no question, prompts for one.
---@param question string?
function M.ask(question)
  ask_about(vim.uri_from_bufnr(0), question or '')
end

function M.warm()
  if M.serves(vim.api.nvim_buf_get_name(0)) then
    send(running_client(), 'warm', { uri = vim.uri_from_bufnr(0) })
  end
end

---@param arguments string what follows `:Askdf`
function M.command(arguments)
  local name, path = arguments:match('^(%S+)%s*(.*)$')
  if name == 'clear' then
    require('askdf.display').clear()
  elseif name == 'table' and path ~= '' then
    ask_about(vim.uri_from_fname(vim.fn.fnamemodify(path, ':p')), '')
  elseif name == 'table' then
    complain('name the file, as in :Askdf table orders.parquet.')
  elseif SERVER_COMMANDS[name] then
    send(start_client(), SERVER_COMMANDS[name], { uri = vim.uri_from_bufnr(0), line = vim.fn.line('.') - 1 })
  else
    complain(('there is no command %q; see :help :Askdf.'):format(name))
  end
end

function M.complete(word, line)
  if line:match('%stable%s') then
    return vim.fn.getcompletion(word, 'file')
  end
  local names = vim.list_extend({ 'clear', 'table' }, vim.tbl_keys(SERVER_COMMANDS))
  table.sort(names)
  return vim.tbl_filter(function(name)
    return vim.startswith(name, word)
  end, names)
end

return M

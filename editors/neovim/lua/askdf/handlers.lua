-- What the server sends: its own messages, and the standard ones where Neovim's default falls short.
local display = require('askdf.display')

local api = vim.api
local handlers = {}

handlers['askdf/job'] = function(_, job)
  job.line = job.line ~= vim.NIL and job.line or nil
  display.job(job)
end

handlers['askdf/evidence'] = function(_, evidence)
  -- The lines are those of the file, if another program has rewritten it.
  vim.cmd.checktime()
  display.evidence(evidence)
  if #evidence.lines > 0 then
    vim.notify('askdf: ' .. evidence.message)
  end
end

handlers['askdf/grid'] = function(_, grid)
  display.grid(grid)
end

handlers['askdf/status'] = function(_, status)
  local device = type(status.device) == 'string' and ' on ' .. status.device or ''
  vim.g.askdf_status = status.model .. device
  vim.cmd.redrawstatus()
end

-- A whole word, so that a keystroke meant for the buffer can't approve a program.
handlers['askdf/review'] = function(_, review)
  local prompt = ('%s\n\n%s\n\n%s Type yes to run it: '):format(review.question, review.program, review.message)
  local answered, reply = pcall(vim.fn.input, prompt)
  return answered and reply == 'yes'
end

-- Neovim draws hints and lenses once for each version of a buffer, but these also change with the table.
local function restart(feature)
  return function(_, _, context)
    local client = vim.lsp.get_client_by_id(context.client_id)
    for buffer in pairs(feature.is_enabled and client and client.attached_buffers or {}) do
      if feature.is_enabled({ bufnr = buffer }) then
        feature.enable(false, { bufnr = buffer })
        feature.enable(true, { bufnr = buffer })
      end
    end
    return vim.NIL
  end
end

handlers['workspace/inlayHint/refresh'] = restart(vim.lsp.inlay_hint)
handlers['workspace/codeLens/refresh'] = restart(vim.lsp.codelens)

local function start_undo_step(buffer)
  api.nvim_buf_call(buffer, function()
    vim.cmd('let &l:undolevels = &l:undolevels')
  end)
end

-- Neovim applies an outdated edit for version 0, and joins an edit to whatever was last typed.
handlers['workspace/applyEdit'] = function(err, params, context)
  local document = params.edit.documentChanges[1].textDocument
  local buffer = vim.uri_to_bufnr(document.uri)
  if type(document.version) == 'number' and document.version ~= vim.lsp.util.buf_versions[buffer] then
    return { applied = false, failureReason = 'the buffer has changed' }
  end
  vim.fn.bufload(buffer)
  if not vim.bo[buffer].modifiable then
    return { applied = false, failureReason = "'modifiable' is off" }
  end
  vim.bo[buffer].buflisted = true
  start_undo_step(buffer)
  local result = vim.lsp.handlers['workspace/applyEdit'](err, { edit = params.edit }, context)
  start_undo_step(buffer)
  return result
end

-- A table and its notebook stand side by side, so neither takes the other's window.
handlers['window/showDocument'] = function(_, params)
  local buffer = vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(params.uri), ':.'))
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    vim.bo[buffer].buflisted = true
    local side = vim.endswith(params.uri, '.py') and 'right' or 'left'
    window = api.nvim_open_win(buffer, false, { split = side })
  end
  if params.selection and (params.takeFocus or window ~= api.nvim_get_current_win()) then
    local line = math.min(params.selection.start.line + 1, api.nvim_buf_line_count(buffer))
    api.nvim_win_set_cursor(window, { line, 0 })
    api.nvim_win_call(window, function()
      vim.fn.winrestview({ topline = math.max(1, line - math.floor(vim.fn.winheight(0) / 3)) })
    end)
  end
  if params.takeFocus then
    api.nvim_set_current_win(window)
  end
  return { success = true }
end

return handlers

-- Virtual text and highlights. Nothing here changes a buffer's text.
local M = {}

local api = vim.api
local progress_space = api.nvim_create_namespace('askdf.progress')
local answer_space = api.nvim_create_namespace('askdf.answer')
local evidence_space = api.nvim_create_namespace('askdf.evidence')

local BAR = '▎ '

local asked_at = {} ---@type table<integer, integer> the table's row for each running job
local evidence ---@type { uri: string, lines: integer[][] }?

---`vim.uri_to_bufnr` would create the buffer.
---@return integer?
function M.loaded_buffer(uri)
  local path = vim.uri_to_fname(uri)
  return vim.iter(api.nvim_list_bufs()):find(function(buffer)
    return api.nvim_buf_is_loaded(buffer) and api.nvim_buf_get_name(buffer) == path
  end)
end

local function clear_everywhere(space)
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    api.nvim_buf_clear_namespace(buffer, space, 0, -1)
  end
end

local function clear_on_edit(buffer, clear)
  api.nvim_buf_attach(buffer, false, {
    on_lines = function()
      clear()
      return true
    end,
    on_reload = clear,
  })
end

---Virtual lines don't wrap, so long ones are folded to the window. `parts` are { text, highlight } pairs.
local function show_lines(buffer, space, id, row, parts)
  local window = vim.fn.getwininfo(vim.fn.bufwinid(buffer))[1]
  local width = math.max(20, (window and window.width - window.textoff or vim.o.columns) - 2)
  local lines = {}
  for _, part in ipairs(parts) do
    for text in vim.gsplit(part[1], '\n') do
      repeat
        local piece = vim.fn.matchstr(text, ('^.*\\%%<%dv'):format(width + 2))
        piece = #piece < #text and piece:match('^(.*%S )') or piece
        table.insert(lines, { { BAR, 'AskdfStage' }, { piece, part[2] } })
        text = text:sub(#piece + 1)
      until text == '' or piece == ''
    end
  end
  row = math.min(row, api.nvim_buf_line_count(buffer) - 1)
  api.nvim_buf_set_extmark(buffer, space, row, 0, { id = id, virt_lines = lines })
end

local function stage_line(job)
  return { job.stage .. '…  (:Askdf cancel)', 'AskdfStage' }
end

local function draw_in_notebook(job, buffer)
  if job.state ~= 'running' then
    api.nvim_buf_del_extmark(buffer, progress_space, job.job)
    return
  end
  local parts = { stage_line(job) }
  if not job.line and job.question ~= '' then
    table.insert(parts, 1, { job.question, 'AskdfQuestion' })
  end
  if job.text ~= '' then
    table.insert(parts, { job.text, 'AskdfProgram' })
  end
  show_lines(buffer, progress_space, job.job, job.line or math.huge, parts)
end

local function draw_in_table(job, buffer)
  local window = vim.fn.bufwinid(buffer)
  asked_at[job.job] = asked_at[job.job] or (window ~= -1 and vim.fn.line('.', window) - 1 or 0)
  local row, question = asked_at[job.job], { job.question, 'AskdfQuestion' }
  api.nvim_buf_clear_namespace(buffer, answer_space, 0, -1)
  if job.state == 'running' then
    return show_lines(buffer, progress_space, job.job, row, { question, stage_line(job) })
  end
  asked_at[job.job] = nil
  api.nvim_buf_del_extmark(buffer, progress_space, job.job)
  if job.state ~= 'cancelled' then
    local result = job.state == 'done' and { table.concat(job.lines, '\n'), 'AskdfAnswer' }
      or { job.summary, 'AskdfError' }
    show_lines(buffer, answer_space, 1, row, { question, result })
    clear_on_edit(buffer, function()
      api.nvim_buf_clear_namespace(buffer, answer_space, 0, -1)
    end)
  end
end

---Draws an `askdf/job` notification.
function M.job(job)
  local notebook = M.loaded_buffer(job.notebook)
  if notebook then
    draw_in_notebook(job, notebook)
  end
  if job.uri == job.notebook then
    return
  end
  local asked_in = M.loaded_buffer(job.uri)
  if asked_in then
    draw_in_table(job, asked_in)
  end
end

---Draws an `askdf/evidence` notification, now or once its table is opened.
function M.evidence(rows)
  evidence = rows
  M.draw_evidence()
end

function M.draw_evidence()
  clear_everywhere(evidence_space)
  local buffer = evidence and M.loaded_buffer(evidence.uri)
  if not buffer then
    return
  end
  for _, lines in ipairs(evidence.lines) do
    local style = { end_row = lines[2], hl_group = 'AskdfEvidence', hl_eol = true, strict = false }
    api.nvim_buf_set_extmark(buffer, evidence_space, lines[1], 0, style)
  end
  clear_on_edit(buffer, function()
    M.evidence(nil)
  end)
end

---Opens an `askdf/grid` notification in a scratch buffer, which `:write` can save.
function M.grid(grid)
  vim.cmd('botright new')
  api.nvim_buf_set_lines(0, 0, -1, false, vim.split(grid.csv, '\r?\n', { trimempty = true }))
  -- A result is a stranger's text, which could hold a modeline.
  vim.bo.modeline = false
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.filetype = 'nofile', 'wipe', 'csv'
  local title = ('%s  (%d of %d rows)'):format(grid.title, #grid.rows, grid.totalRows)
  vim.wo[0][0].winbar = title:gsub('%%', '%%%%')
end

---Neovim wraps a hover that is too wide, which scrambles a table.
function M.unwrap_hover(buffer)
  local window = vim.fn.bufwinid(buffer)
  local source = window ~= -1 and vim.w[window]['textDocument/hover']
  if source and #vim.lsp.get_clients({ name = 'askdf', bufnr = source }) > 0 then
    if api.nvim_buf_get_lines(buffer, 0, 1, false)[1]:match('^```+text$') then
      vim.wo[window].wrap = false
      local height = api.nvim_win_text_height(window, {}).all
      api.nvim_win_set_height(window, math.min(height, api.nvim_win_get_height(window)))
    end
  end
end

function M.clear_jobs()
  clear_everywhere(progress_space)
end

function M.clear()
  clear_everywhere(answer_space)
  M.evidence(nil)
end

return M

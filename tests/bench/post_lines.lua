-- For wrk: posts each line of the file named after `--` once, as a request of its own.
local next_line

function init(arguments)
  next_line = io.lines(arguments[1])
end

function request()
  return wrk.format("POST", nil, nil, assert(next_line(), "the events ran out"))
end

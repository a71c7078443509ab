-- Sends the NUL-terminated requests of a file in turn. There is no response
-- hook: it would have wrk copy every answer, on the CPU that the backend needs.
local requests, turn = {}, 0

function init(args)
  local file = assert(io.open(args[1], "rb"))
  local all, from = file:read("*a"), 1
  file:close()
  while from <= #all do
    local nul = all:find("\0", from, true)
    requests[#requests + 1] = all:sub(from, nul - 1)
    from = nul + 1
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

-- Prints a load.Result as JSON. wrk counts in microseconds, Go in nanoseconds.
function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    'result: {"Requests":%.0f,"Bytes":%.0f,"Elapsed":%.0f,"P50":%.0f,"P99":%.0f,' ..
      '"BadStatuses":%d,"SocketErrors":%d,"Timeouts":%d}\n',
    summary.requests, summary.bytes, summary.duration * 1000,
    latency:percentile(50) * 1000, latency:percentile(99) * 1000,
    errors.status, errors.connect + errors.read + errors.write, errors.timeout))
end

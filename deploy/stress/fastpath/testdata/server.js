// @ts-check
// Node's HTTP server, speaking the protocol in doc.go.

const fs = require("node:fs");
const http = require("node:http");
const { buffer } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const corpus = fs.readFileSync("corpus");

/**
 * @param {http.ServerResponse} response
 * @param {Buffer} data
 * @param {number} piece
 * @returns {Promise<void>}
 */
async function write(response, data, piece) {
  for (let at = 0; at < data.length && !response.destroyed; at += piece) {
    await new Promise((written) => response.write(data.subarray(at, at + piece), written));
  }
}

/**
 * @param {http.ServerResponse} response
 * @param {string} ending
 * @param {number} size
 * @returns {void}
 */
function frame(response, ending, size) {
  if (ending.startsWith("unframed")) {
    response.removeHeader("Transfer-Encoding");
  } else {
    response.setHeader("Content-Length", size);
  }
  if (ending === "close" || ending.startsWith("unframed")) {
    response.setHeader("Connection", "close");
  }
}

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 * @returns {Promise<unknown>}
 */
async function respond(request, response) {
  const { range, piece, stall, ending, pad } = /** @type {Record<string, string>} */ (request.headers);
  const [first, last] = (range?.match(/\d+/g) ?? []).map(Number);
  const part = corpus.subarray(first, last + 1);
  if (!range || (request.method === "POST" && !part.equals(await buffer(request)))) {
    return response.writeHead(400).end();
  }
  frame(response, ending, part.length);
  response.writeHead(206, { Pad: pad });
  await write(response, part.subarray(0, part.length >> 1), Number(piece));
  await sleep(Number(stall));
  if (ending === "cut") return request.socket.end();
  if (ending.endsWith("reset")) return request.socket.resetAndDestroy();
  await write(response, part.subarray(part.length >> 1), Number(piece));
  return response.end();
}

http
  .createServer({ maxHeaderSize: 1 << 17, keepAliveTimeout: 0 }, (request, response) => {
    respond(request, response).catch(() => response.destroy());
  })
  .listen(7080);

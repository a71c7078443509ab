// Package fastpath puts real servers behind the fast path, and checks that neither
// they nor their clients can tell it from TCP.
//
// Every server has the same file of random bytes, the corpus, and speaks the same
// small protocol. A request names part of the corpus in Range. A POST also has that
// part as its body, which the server checks. The response has the part too, and
// repeats the request's Pad. It is written Piece bytes at a time, stalls halfway for
// Stall milliseconds, and ends as Ending says.
package fastpath

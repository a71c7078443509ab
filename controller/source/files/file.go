package files

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"time"
)

const (
	// clockTick is the coarsest step of any file system's timestamps.
	clockTick = 2 * time.Second
	// writerPatience is how long a writer may keep a file open in silence
	// before the file is taken as it is.
	writerPatience = 30 * time.Second
)

var errEmptied = errors.New("is empty, as after a failed save; to remove its objects, delete it or leave a comment in it")

// file is the state of one path across scans.
type file struct {
	// latest is what the last finished read found, good or bad.
	latest *content
	// served is the last good content that was delivered.
	served *content

	stamp stamp
	// trusted says that latest holds for as long as the stamp does.
	trusted bool
	// awaited is when a writer was first seen at work on this stamp.
	awaited time.Time
}

func newFile() *file { return &file{latest: &content{}, served: &content{}} }

// good returns what the file should serve now.
func (f *file) good() *content {
	if len(f.latest.problems) > 0 {
		return f.served
	}
	return f.latest
}

// refresh brings latest up to date, unless it has to wait for a writer.
func (f *file) refresh(s sighting, now time.Time, patience time.Duration) (waiting bool) {
	if s.err != nil {
		f.latest, f.trusted = unreadable(s.path, s.err), false
		return false
	}
	if s.stream && f.latest.path != "" || f.trusted && s.stamp == f.stamp {
		return false
	}
	if s.stamp != f.stamp {
		f.stamp, f.trusted, f.awaited = s.stamp, false, now
	}
	data, unfinished, err := read(s)
	if unfinished && now.Sub(f.awaited) < patience {
		return true
	}
	// A second write within one tick of the first could leave the stamp as it is.
	f.trusted = err == nil && now.Sub(time.Unix(0, s.stamp.changed)) > clockTick
	f.latest = f.parse(s.path, data, err)
	return false
}

func (f *file) parse(path string, data []byte, err error) *content {
	switch {
	case err != nil:
		return unreadable(path, err)
	case len(bytes.TrimSpace(data)) == 0 && (len(f.served.definitions) > 0 || f.latest.locks != nil || f.obscure()):
		return unreadable(path, errEmptied)
	case sha256.Sum256(data) == f.latest.digest:
		return f.latest
	}
	return parser{f.latest.memo, f.served.memo}.file(path, data)
}

package demo

import "testing"

func TestFreePortGivesWayOnlyWhenBusy(t *testing.T) {
	listener, busy, err := listen(0)
	if err != nil {
		t.Fatal(err)
	}
	if port, err := FreePort(busy.Port()); err != nil || port == 0 || port == busy.Port() {
		t.Errorf("with %v busy, got %d, %v", busy, port, err)
	}
	listener.Close()
	if port, err := FreePort(busy.Port()); err != nil || port != busy.Port() {
		t.Errorf("with %v free, got %d, %v", busy, port, err)
	}
}

package http2

import (
	"net/http"

	"golang.org/x/net/http2"

	"sluice.dev/sluice/dataplane/message"
)

// maxSettings bounds one frame's, as each can cost a pass over the streams.
const maxSettings = 32

func (s *session) readControl(frame http2.Frame) error {
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		return s.readSettings(f)
	case *http2.PingFrame:
		if !f.IsAck() {
			_ = s.framer.WritePing(true, f.Data)
		}
		return s.charge(&s.chatter)
	case *http2.WindowUpdateFrame:
		return s.readWindowUpdate(f)
	case *http2.RSTStreamFrame:
		return s.readReset(f)
	case *http2.PriorityFrame:
		if f.StreamDep == f.StreamID {
			return http2.StreamError{StreamID: f.StreamID, Code: http2.ErrCodeProtocol}
		}
	}
	return nil
}

func (s *session) readSettings(f *http2.SettingsFrame) error {
	if f.IsAck() {
		return nil
	}
	if f.NumSettings() > maxSettings {
		return errFlood
	}
	if err := f.ForeachSetting(s.applySetting); err != nil {
		return err
	}
	s.greeted = true
	_ = s.framer.WriteSettingsAck()
	return s.charge(&s.chatter)
}

func (s *session) applySetting(setting http2.Setting) error {
	if err := setting.Valid(); err != nil {
		return err
	}
	switch setting.ID {
	case http2.SettingHeaderTableSize:
		s.encoder.limitTable(setting.Val)
	case http2.SettingInitialWindowSize:
		change := int(setting.Val) - s.initialWindow
		s.initialWindow = int(setting.Val)
		for _, st := range s.streams {
			if st.sendWindow += change; st.sendWindow > maxWindow {
				return errFlowControl
			}
		}
	}
	return nil
}

func (s *session) readWindowUpdate(f *http2.WindowUpdateFrame) error {
	switch st := s.streams[f.StreamID]; {
	case f.StreamID == 0:
		if s.sendWindow += int(f.Increment); s.sendWindow > maxWindow {
			return errFlowControl
		}
		s.widestWindow = max(s.widestWindow, s.sendWindow)
	case st != nil:
		if st.sendWindow += int(f.Increment); st.sendWindow > maxWindow {
			return http2.StreamError{StreamID: f.StreamID, Code: http2.ErrCodeFlowControl}
		}
	case s.isIdle(f.StreamID):
		return errProtocol
	}
	return nil
}

func (s *session) readReset(f *http2.RSTStreamFrame) error {
	if s.isIdle(f.StreamID) {
		return errProtocol
	}
	st := s.streams[f.StreamID]
	if st == nil {
		return nil
	}
	if !s.serving {
		st.drop(backendReset(f.ErrCode, st.gotHead))
		return nil
	}
	hasty := !st.wroteHead && s.codec.loop.Now()-st.opened < freeResetAfter
	if st.drop(message.ClientGone); hasty {
		return s.chargeReset()
	}
	return nil
}

func backendReset(code http2.ErrCode, answered bool) message.Failure {
	failure := message.Failure{Status: http.StatusBadGateway, Reason: "the backend reset the stream", Cause: message.ByUpstream}
	if code == http2.ErrCodeRefusedStream && !answered {
		failure.Cause = message.StaleUnsent
	}
	failure.Cancelled = code != http2.ErrCodeInternal
	return failure
}

// sendReset tells the peer that a stream is over. What it has sent meanwhile is ignored.
func (s *session) sendReset(id uint32, code http2.ErrCode) {
	s.lastReset = max(s.lastReset, id)
	_ = s.framer.WriteRSTStream(id, code)
}

// resetStream ends a stream for the peer's fault.
func (s *session) resetStream(id uint32, code http2.ErrCode, f *message.Fault) {
	s.sendReset(id, code)
	if st := s.streams[id]; st != nil {
		st.drop(s.role.failure(f))
	}
}

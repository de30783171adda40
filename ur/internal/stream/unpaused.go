package stream

// SubmitUnpaused is Submit on a private stream, for a command that the device's unfinished work is
// waiting for. A pause waits for that work in turn, and so must not hold the command back.
func (s *Stream) SubmitUnpaused(command func() error) error {
	s.calls.Add(1)
	return s.End(command())
}

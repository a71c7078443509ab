package bpf

import "fmt"

// CheckSteering has the kernel verify the program, and attaches nothing.
func CheckSteering() error {
	var trial steeringObjects
	if err := loadSteeringObjects(&trial, nil); err != nil {
		return fmt.Errorf("load steering: %w", explain(err))
	}
	return trial.Close()
}

// CheckFastPath checks the kernel's version and has it verify the programs. It
// attaches nothing, and so cannot run the self-test.
func CheckFastPath() error {
	if err := checkKernel(); err != nil {
		return err
	}
	var trial fastPathObjects
	if err := loadFastPathObjects(&trial, nil); err != nil {
		return fmt.Errorf("load the fast path: %w", explain(err))
	}
	return trial.Close()
}

// CheckFence has the kernel verify the program, and sees that it could be pinned in a
// directory. It attaches nothing and makes nothing.
func CheckFence(directory string) error {
	var trial fenceObjects
	if err := loadFenceObjects(&trial, nil); err != nil {
		return fmt.Errorf("load the fence: %w", explain(err))
	}
	defer trial.Close()
	if err := checkPinDirectory(directory); err != nil {
		return fmt.Errorf("pin directory %q: %w", directory, err)
	}
	return nil
}

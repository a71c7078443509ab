package files

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/controller/source/files/admission"
)

// warnings names each Ingress, and each policy of another gateway's that targets something loaded.
func (c *catalog) warnings() (lines []string) {
	isLoaded := func(id admission.ID) bool { return c.served[id].object != nil }
	for _, f := range c.files {
		for _, unread := range f.served.unread {
			if unread.Targets == nil {
				lines = append(lines, Printable(fmt.Sprintf("%s is ignored: Sluice serves only the Gateway API", unread.ID)))
			} else if at := slices.IndexFunc(unread.Targets, isLoaded); at >= 0 {
				lines = append(lines, Printable(fmt.Sprintf("%s (%s) is ignored, so it does not hold for %s", unread.ID, unread.Group, unread.Targets[at])))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

package files

import (
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/controller/source/files/admission"
)

// catalog is what has been delivered from a set of paths.
type catalog struct {
	roots []string
	// listed is, for each root, what it held when it could last be listed.
	listed map[string][]sighting
	files  map[string]*file
	served map[admission.ID]definition
}

func newCatalog(roots []string) *catalog {
	return &catalog{roots: roots, listed: map[string][]sighting{}, files: map[string]*file{}}
}

// view is what one scan found. It takes effect only when it is committed.
type view struct {
	listed  map[string][]sighting
	paths   []string // of the files, in order
	objects map[admission.ID]definition
	// problems is keyed by the path of a file or a root.
	problems map[string]problems
	// waiting is true if a file was passed over because it is being written.
	waiting bool
	// obscure has the files that may hold an EdgePolicy whose targets cannot be read.
	obscure []string
}

// scan reads what has changed on disk, giving writers the patience given.
func (c *catalog) scan(now time.Time, patience time.Duration) *view {
	v := &view{listed: map[string][]sighting{}, problems: map[string]problems{}}
	found := c.survey(v)
	waiting := make([]bool, len(found))
	inParallel(len(found), func(i int) {
		if !found[i].unlisted {
			waiting[i] = c.files[found[i].path].refresh(found[i].sighting, now, patience)
		}
	})
	v.waiting = slices.Contains(waiting, true)
	c.followRenames(v)
	c.merge(v)
	c.coverRefused(v)
	return v
}

type finding struct {
	sighting
	unlisted bool // only remembered, as its root is out of reach
}

// survey finds each file once, however many paths lead to it.
func (c *catalog) survey(v *view) (found []finding) {
	paths, inodes := map[string]bool{}, map[inode]bool{}
	for _, root := range c.roots {
		sightings, err := list(root)
		if err != nil {
			v.problems[root], sightings = unreadable(root, err).problems, c.listed[root]
		}
		v.listed[root] = sightings
		for _, s := range sightings {
			identified := err == nil && s.err == nil
			if paths[s.path] || identified && inodes[s.stamp.inode] {
				continue
			}
			paths[s.path], inodes[s.stamp.inode] = true, identified || inodes[s.stamp.inode]
			found, v.paths = append(found, finding{s, err != nil}), append(v.paths, s.path)
			if c.files[s.path] == nil {
				c.files[s.path] = newFile()
			}
		}
	}
	return found
}

// followRenames lets a bad file that was only renamed keep its last good objects.
func (c *catalog) followRenames(v *view) {
	standIns := map[digest]*content{}
	for path, f := range c.files {
		if len(f.latest.problems) > 0 && f.latest.size > 0 && !slices.Contains(v.paths, path) {
			standIns[f.latest.digest] = f.served
		}
	}
	for _, path := range v.paths {
		f := c.files[path]
		if served := standIns[f.latest.digest]; served != nil && f.served.path == "" {
			f.served = served
		}
	}
}

func (c *catalog) merge(v *view) {
	v.objects = make(map[admission.ID]definition, len(c.served))
	for _, path := range v.paths {
		f := c.files[path]
		if v.problems[path] == nil {
			v.problems[path] = slices.Clip(f.latest.problems)
		}
		for _, d := range f.good().definitions {
			c.claim(v, d)
		}
	}
	for _, path := range v.paths {
		c.rescue(v, c.files[path].latest)
	}
}

// claim leaves an object that is in two files with the one that had it first.
func (c *catalog) claim(v *view, d definition) {
	rival, contested := v.objects[d.id]
	if contested && d.clashes(rival) {
		if c.served[d.id].place.path != d.place.path {
			d, rival = rival, d
		}
		v.problems[rival.place.path] = append(v.problems[rival.place.path], rival.repeats(d))
	}
	v.objects[d.id] = d
}

// rescue keeps serving the objects that have moved into a bad file.
func (c *catalog) rescue(v *view, bad *content) {
	if len(bad.problems) == 0 {
		return
	}
	for _, d := range bad.definitions {
		if last, ok := c.served[d.id]; ok && v.objects[d.id].object == nil {
			v.objects[d.id] = last
		}
	}
}

// commit makes a view the last good state, and returns how it differs from the one before.
func (c *catalog) commit(v *view) []objects.Change {
	changes := c.changes(v)
	files := make(map[string]*file, len(v.paths))
	for _, path := range v.paths {
		f := c.files[path]
		f.served, files[path] = f.good(), f
	}
	c.listed, c.files, c.served = v.listed, files, v.objects
	return changes
}

func (c *catalog) changes(v *view) (changes []objects.Change) {
	var changed []definition
	for id, d := range v.objects {
		if last := c.served[id].object; last != d.object && !equality.Semantic.DeepEqual(last, d.object) {
			changed = append(changed, d)
		}
	}
	for _, d := range inOrder(changed) {
		changes = append(changes, objects.Change{Object: d.object})
	}
	for _, d := range inOrder(c.lost(v)) {
		changes = append(changes, objects.Change{Object: d.object, Deleted: true})
	}
	return changes
}

func (c *catalog) lost(v *view) (lost []definition) {
	for id, d := range c.served {
		if _, ok := v.objects[id]; !ok {
			lost = append(lost, d)
		}
	}
	return lost
}

func inOrder(definitions []definition) []definition {
	slices.SortFunc(definitions, func(a, b definition) int { return a.id.Compare(b.id) })
	return definitions
}

// err joins the problems of every file.
func (v *view) err() error {
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(v.problems)) {
		errs = append(errs, v.problems[path].err())
	}
	return errors.Join(errs...)
}

package matcher

import "slices"

// dictionary finds which of its words a value contains, in one pass over the
// value. It is an Aho-Corasick automaton: a trie of the words, in which a state
// that has no child for a byte falls back on a shorter text.
type dictionary struct {
	states []state // breadth first, so that siblings are adjacent
	labels []byte  // by state, the last byte of its text
	// shorter has, by word, the longest other word that ends it, or noWord.
	shorter []int32
}

// state stands for a text that starts some word.
type state struct {
	firstChild, endChild int32
	fallback             int32 // the longest other state that ends the text
	word                 int32 // the longest word that ends the text, or noWord
}

const (
	rootState = 0
	noWord    = -1
)

// stem is a state's text, as the length of it and the words that go on from it.
type stem struct{ length, firstWord, endWord int32 }

// newDictionary takes words that are sorted, distinct and not empty, and
// numbers them by position.
func newDictionary(words []string) dictionary {
	d := dictionary{states: []state{{word: noWord}}, labels: []byte{0}, shorter: make([]int32, len(words))}
	queue := []stem{{endWord: int32(len(words))}}
	for at := int32(rootState); len(queue) > 0; at++ {
		d.states[at].firstChild = int32(len(d.states))
		for rest := queue[0]; rest.firstWord < rest.endWord; {
			child := rest.cutChild(words)
			queue = append(queue, d.addChild(at, child, words[child.firstWord]))
		}
		d.states[at].endChild, queue = int32(len(d.states)), queue[1:]
	}
	return d
}

// cutChild takes from s the words that go on with the same byte as its first.
func (s *stem) cutChild(words []string) stem {
	first := s.firstWord
	for s.firstWord < s.endWord && words[s.firstWord][s.length] == words[first][s.length] {
		s.firstWord++
	}
	return stem{s.length + 1, first, s.firstWord}
}

// addChild adds the state of a stem, and returns the stem without its first
// word if that ends there. States shallower than parent must be complete.
func (d *dictionary) addChild(parent int32, s stem, firstWord string) stem {
	label, child := firstWord[s.length-1], state{fallback: rootState}
	if parent != rootState {
		child.fallback = d.step(d.states[parent].fallback, label)
	}
	child.word = d.states[child.fallback].word
	if len(firstWord) == int(s.length) {
		d.shorter[s.firstWord], child.word = child.word, s.firstWord
		s.firstWord++
	}
	d.states, d.labels = append(d.states, child), append(d.labels, label)
	return s
}

func (d *dictionary) step(at int32, c byte) int32 {
	for {
		s := &d.states[at]
		if i := slices.Index(d.labels[s.firstChild:s.endChild], c); i >= 0 {
			return s.firstChild + int32(i)
		}
		if at == rootState {
			return rootState
		}
		at = s.fallback
	}
}

// findings is the memory of a search's dictionaries.
type findings struct {
	// words is a stack: acting on one dictionary's words may lead to another's.
	words []int32
	seen  []bool // by word; all false between finds
}

// find pushes on f.words, once each, the words that value contains once it is
// folded and has endOfValue added. It returns what it pushed.
func (d *dictionary) find(value string, f *findings) []int32 {
	if len(f.seen) < len(d.shorter) {
		f.seen = make([]bool, len(d.shorter))
	}
	start, at := len(f.words), int32(rootState)
	for _, r := range value {
		at = d.step(at, foldRune(r))
		d.note(at, f)
	}
	d.note(d.step(at, endOfValue[0]), f)
	for _, word := range f.words[start:] {
		f.seen[word] = false
	}
	return f.words[start:]
}

// note stops at a word seen before, as the shorter ones were seen with it.
func (d *dictionary) note(at int32, f *findings) {
	for word := d.states[at].word; word != noWord && !f.seen[word]; word = d.shorter[word] {
		f.seen[word], f.words = true, append(f.words, word)
	}
}

func (f *findings) pop(n int) { f.words = f.words[:len(f.words)-n] }

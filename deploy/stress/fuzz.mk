# FUZZTIME is for each target. FUZZ picks targets, by a regular expression over "FOLDER NAME".
FUZZTIME := 10m
FUZZ := .

.PHONY: fuzz
fuzz:
	@deploy/stress/fuzz.sh '$(FUZZTIME)' '$(FUZZ)'

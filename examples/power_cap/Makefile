# make && ./power_cap 1400
WATTBRIDGE ?= wattbridge
CFLAGS ?= -std=c99 -O2 -Wall -Wextra -Werror -pedantic

power_cap: power_cap.c boards.c model.c boards.h
	$(CC) $(CFLAGS) -o $@ power_cap.c boards.c model.c -lm

model.c: samples.csv
	$(WATTBRIDGE) adapt samples.csv --gpu a100-sxm4-80gb --per-device -o model
	$(WATTBRIDGE) export model --name gpu -o $@

samples.csv: measure.c boards.c boards.h
	$(CC) $(CFLAGS) -o measure measure.c boards.c -lm
	./measure > $@

.DELETE_ON_ERROR:

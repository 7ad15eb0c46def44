$(BUILD)/skew/probe_cache.o: skew/probe/clock_probe.c

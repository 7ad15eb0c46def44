$(BUILD)/filters/call_set.o: filters/default.filter

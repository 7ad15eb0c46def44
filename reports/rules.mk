$(BUILD)/reports/stacks/tree_html.o: reports/stacks/page.css reports/stacks/search.js
$(BUILD)/reports/report/html.o: $(wildcard reports/report/page/*)

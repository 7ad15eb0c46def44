$(BUILD)/reports/stacks/tree_html.o: reports/stacks/page.css reports/stacks/search.js
$(BUILD)/reports/report/html.o: reports/report/page.css reports/report/sort_tables.js

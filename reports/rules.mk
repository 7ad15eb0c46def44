$(BUILD)/reports/stacks/tree_html.o: reports/stacks/page.css

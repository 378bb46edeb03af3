---
text: hello

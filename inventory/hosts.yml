---
# Your cluster. Start from one of the examples beside this file, or give your own with -i.
all:
  hosts: {}

name: odd
runtime: go

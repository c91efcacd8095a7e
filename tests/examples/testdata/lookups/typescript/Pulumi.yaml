name: lookups
runtime: nodejs

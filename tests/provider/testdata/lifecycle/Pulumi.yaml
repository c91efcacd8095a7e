name: lifecycle
runtime: nodejs

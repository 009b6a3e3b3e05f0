version: 1
port: 36865
token: not-a-real-token

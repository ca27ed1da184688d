password_length: 20

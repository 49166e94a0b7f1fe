Name: FaceIn security key, before the password, in every service
Default: no
Priority: 320
Auth-Type: Primary
Auth:
	[success=end default=ignore]	pam_facein.so

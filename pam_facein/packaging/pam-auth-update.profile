Name: FaceIn security key, before the password, in logins and lockers
Default: no
Priority: 320
Auth-Type: Primary
Auth:
	[success=end default=ignore]	pam_facein.so services=known

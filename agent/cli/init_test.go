package cli

// No test may look at this machine's own logs. The test binary is also the snagwatch that the tests run.
func init() { systemLogFolders = nil }

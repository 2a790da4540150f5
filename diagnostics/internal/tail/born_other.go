//go:build !linux

package tail

import "os"

// bornAt is needed only where a deleted file's inode is reused at once, which APFS and NTFS do not do.
func bornAt(*os.File) int64 { return 0 }

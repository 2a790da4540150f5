package sandbox

import (
	"cmp"
	"os"
	"slices"
)

const hostname = "sandbox"

// inside returns the id that a user or group has in the sandbox. Root is nobody there, since some programs that tests need,
// such as PostgreSQL, refuse to run as root.
func inside(id int) int {
	const nobody = 65534
	return cmp.Or(id, nobody)
}

var (
	// systemPaths are what programs need in order to start. The rest of /etc is left out because it holds keys.
	systemPaths = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime",
		"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/protocols", "/etc/services",
		"/etc/os-release", "/etc/mime.types", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf",
		"/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/crypto-policies",
	}
	networkPaths = []string{"/etc/resolv.conf", "/etc/gai.conf"}
	// scratchPaths are empty file systems in memory, each no larger than the memory limit.
	scratchPaths = []string{"/tmp", "/dev/shm"}
)

// view is all of the machine that a command sees.
func view(c Command) []Mount {
	paths := systemPaths
	if c.Network {
		paths = slices.Concat(paths, networkPaths)
	}
	var mounts []Mount
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			mounts = append(mounts, Mount{Host: path, At: path})
		}
	}
	return append(mounts, c.Mounts...)
}

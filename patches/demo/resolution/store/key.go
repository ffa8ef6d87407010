package store

import "example.com/tinykube/api"

// Key says where an object is stored.
func Key(kind string, meta api.Meta) string {
	return "/registry/" + meta.Cluster + "/" + kind + "/" + meta.Namespace + "/" + meta.Name
}

package manage

import (
	"maps"
	"path/filepath"
	"slices"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/app/jsonc"
	"mcpnap/proxy/wire"
)

// Import carries out a plan. An entry that has changed since is left alone.
func (m Manager) Import(plan Plan, bridge string) (results []Result, err error) {
	err = m.withLedger(func(l *ledger) error {
		byKind := map[Kind][]clients.Entry{}
		for _, step := range plan.Changes() {
			byKind[step.Kind] = append(byKind[step.Kind], step.Entry)
		}
		im := importer{Manager: m, ledger: l, bridge: bridge}
		im.wrap(byKind[Wrap])
		im.shadow(byKind[Shadow])
		if err := im.adopt(byKind[Adopt], plan.listen); err != nil {
			return err
		}
		if err := im.authorize(byKind[Authorize]); err != nil {
			return err
		}
		results, _ = m.write(&im.batch)
		return nil
	})
	return results, err
}

type importer struct {
	Manager
	ledger *ledger
	bridge string
	batch  batch
}

func groupBy(entries []clients.Entry, key func(clients.Entry) string) (groups [][]clients.Entry) {
	byKey := map[string][]clients.Entry{}
	for _, e := range entries {
		byKey[key(e)] = append(byKey[key(e)], e)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

func byFile(e clients.Entry) string { return e.File.Path }

func namesOf(entries []clients.Entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

func (im *importer) wrap(entries []clients.Entry) {
	for _, group := range groupBy(entries, byFile) {
		im.ledger.remember(group[0].File)
		im.batch.add(group[0].File, func(d *clients.Document) error {
			return d.Wrap(im.bridge, func(e clients.Entry) bool { return slices.ContainsFunc(group, e.Same) })
		}, namesOf(group)...)
	}
}

// had returns how many leading parts of path exist in d.
func had(d *clients.Document, path []string) (n int) {
	for v := d.Get(); n < len(path); n++ {
		if v = jsonc.Get(v, path[n]); !v.Exists() {
			break
		}
	}
	return n
}

func (im *importer) shadow(entries []clients.Entry) {
	file := clients.ClaudeFile(im.Env)
	for _, group := range groupBy(entries, byFile) {
		im.ledger.remember(group[0].File)
		table := shadowPath(group[0])[:3]
		im.batch.add(file, func(d *clients.Document) error {
			existing := had(d, table)
			if existing < len(table) {
				if err := d.Set("{}", table...); err != nil {
					return err
				}
			}
			return d.Within(table[:2], func(project *clients.Document) error {
				for _, e := range group {
					copied := e.Wrapped(im.bridge)
					im.ledger.note(addition{e.Name, file, shadowPath(e), digest(copied), existing, digest(e.JSON)})
					if err := project.Set(copied, table[2], e.Name); err != nil {
						return err
					}
				}
				return nil
			})
		}, namesOf(group)...)
	}
}

// add puts a member into a file, and notes it for restore.
func (im *importer) add(name string, file clients.File, value string, path ...string) {
	im.batch.add(file, func(d *clients.Document) error {
		im.ledger.note(addition{Name: name, File: file, Path: path, Digest: digest(value), Had: had(d, path)})
		return d.Set(value, path...)
	}, name)
}

func (im *importer) adopt(entries []clients.Entry, listen string) error {
	if len(entries) == 0 {
		return nil
	}
	if err := im.Config.Create(); err != nil {
		return err
	}
	own, err := im.ownFile().Read()
	if err != nil {
		return err
	}
	if c, _ := im.Config.Load(); c.Listen != listen { // Plan has loaded it
		im.batch.add(im.ownFile(), func(d *clients.Document) error { return d.Set(jsonc.Encode(listen), "listen") })
	}
	for _, e := range entries {
		path := config.ServerPath(own.Get(), e.Name)
		if !own.Get(path...).Exists() {
			im.add(e.Name, im.ownFile(), jsonc.Compact(e.JSON), path...)
			continue
		}
		for key, value := range wire.ValueOf(e.JSON).Members { // beside the settings of that name
			im.add(e.Name, im.ownFile(), jsonc.Compact(value.Raw), slices.Concat(path, []string{key})...)
		}
	}
	return nil
}

func (im *importer) authorize(entries []clients.Entry) error {
	for _, e := range entries {
		token, err := config.Token(im.Home)
		if err != nil {
			return err
		}
		headers := "headers"
		if filepath.Ext(e.File.Path) == ".toml" {
			headers = "http_headers"
		}
		im.add(e.Name, e.File, jsonc.Encode("Bearer "+token), slices.Concat(e.Path, []string{headers, "Authorization"})...)
	}
	return nil
}

package decide

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// Forget deletes a host from the fleet with all that it reported. If it is still running, its next cycle brings it back.
func Forget(ctx context.Context, reader *query.Reader, host string) error {
	client, err := reader.Shared()
	if err != nil {
		return err
	}
	forgotten, err := client.Forget(ctx, reader.State().Now(), host)
	if err == nil && forgotten == 0 {
		return query.NoHost(host)
	}
	return err
}

// Assign hands a host to another database login.
func Assign(ctx context.Context, reader *query.Reader, host, login string) error {
	client, err := reader.Shared()
	if err != nil {
		return err
	}
	assigned, err := client.Assign(ctx, host, login)
	if err == nil && assigned == 0 {
		return query.NoHost(host)
	}
	return err
}

// A reporter's login decides nothing for a fleet. It may still mute and resolve the private findings that only its host
// knows, and end its local mutes. Those decisions go to the host's own ledger.

// ledgerFor returns the ledger that takes a mute or a resolution of the chosen findings.
func ledgerFor(ctx context.Context, st *state.State, o Order, chosen []ledger.Record) (*ledger.Ledger, error) {
	if st.Ledger.Decides() {
		return st.Ledger, nil
	}
	if len(o.IDs) == 0 {
		return nil, st.Ledger.DB.Role().NoDecisions
	}
	for _, r := range chosen {
		inFleet, err := st.Ledger.Findings(ctx, o.Now, ledger.Filter{IDs: []string{r.ID}, Closed: true})
		if err != nil {
			return nil, err
		}
		if len(inFleet) > 0 {
			return nil, st.Ledger.DB.Role().NoDecisions
		}
	}
	return st.Own, nil
}

// ledgerOfMutes returns the ledger in which the mutes with these targets can be ended.
func ledgerOfMutes(ctx context.Context, st *state.State, o Order, targets []string) (*ledger.Ledger, error) {
	if st.Ledger.Decides() {
		return st.Ledger, nil
	}
	mutes, err := st.Ledger.Mutes(ctx, o.Now)
	if err == nil && slices.ContainsFunc(mutes, func(m ledger.Mute) bool { return slices.Contains(targets, m.Target) }) {
		return nil, st.Ledger.DB.Role().NoDecisions
	}
	return st.Own, err
}

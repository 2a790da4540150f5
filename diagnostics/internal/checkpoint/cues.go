package checkpoint

import (
	"slices"
	"strings"
)

// The cues are English. In another language the requests, reports, files and commands are still found.
var (
	assentWords = words(`y yes yeah yep yup ok okay k sure please pls go ahead on continue proceed resume keep going carry do it that this
		so thanks thank you thx great good nice perfect cool fine sounds looks lgtm done try again retry next now and let s lets hi hello
		hey from where left off right alright`)
	// housekeeping are the agents' own commands that say nothing about the work.
	housekeeping = words("clear compact exit quit model login logout status cost resume context usage config help mcp effort fast rename")

	offers = []string{
		" want me to ", " would you like ", " if you want", " if you'd like", " shall i ", " should i ", " next step", " i can also ",
		" you'll need to ", " you will need to ", " still need", " i recommend ", " i'd recommend ", " i suggest ", " next, i", " next i",
	}
	nextHeadings = []string{"next step", " next:", "remaining", "pending", "follow-up", "follow up", "still to", "left to do", "open question"}
	admissions   = []string{
		" still fail", " still broken", " pre-existing", " preexisting", " known issue", " known limit", " not yet ", " i could not ", " i couldn't ",
		" i was unable", " wasn't able", " i did not run", " i didn't run", " i haven't ", " i have not ", " not tested", " untested", " caveat",
	}
)

// assent reports whether a prompt only tells the agent to go on.
func assent(prompt string) bool {
	all := words(prompt)
	if strings.HasPrefix(prompt, "/") && len(all) > 0 && slices.Contains(housekeeping, all[0]) {
		return true
	}
	return !slices.ContainsFunc(all, func(word string) bool { return !slices.Contains(assentWords, word) })
}

func underNextSteps(s statement) bool { return says(s.heading, nextHeadings) }

func proposes(s statement) bool {
	return underNextSteps(s) || strings.HasSuffix(s.text, "?") || says(s.text, offers)
}

// proposals returns what a reply proposes or asks, with any list that a proposal leads into.
func proposals(reply []statement) []statement {
	var found []statement
	leads := false
	for _, s := range reply {
		switch {
		case leads && s.listed:
			found = append(found, s)
		case proposes(s):
			found, leads = append(found, s), strings.HasSuffix(s.text, ":") || strings.HasSuffix(s.text, "?") && !s.listed
		default:
			leads = false
		}
	}
	return found
}

func admits(s statement) bool { return !s.title && !proposes(s) && says(s.text, admissions) }

// picks reports whether a prompt is short and names a number, as one does that chooses among the agent's options.
func picks(prompt string) bool {
	const maxWords = 12
	all := words(prompt)
	return len(all) <= maxWords && slices.ContainsFunc(all, func(word string) bool { return len(word) == 1 && word >= "1" && word <= "9" })
}

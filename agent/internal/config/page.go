package config

import "strings"

// PageTokenVariable names the environment variable that holds the token of the page and the routes.
const PageTokenVariable = "SNAGWATCH_TOKEN"

// minMaskedToken keeps a token like "test" from masking ordinary words.
const minMaskedToken = 8

func maskedPageToken(getenv func(string) string) string {
	if token := strings.TrimSpace(getenv(PageTokenVariable)); len(token) >= minMaskedToken {
		return token
	}
	return ""
}

package yamlfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

var (
	fence        = regexp.MustCompile("(?m)^```\\w*[ \t]*$")
	startsAsJSON = regexp.MustCompile(`^(?:\s|#.*\n)*(?:\{|//|/\*)`)
	// The next two match quotes, URLs, # comments and escaped backslashes only to step over them.
	slashComment  = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\w://|#.*|//.*|/\*(?s:.*?)\*/`)
	surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// asYAML rewrites what is pasted from Markdown, and the JSON that is not YAML. Everything
// stays on its line.
func asYAML(text []byte) []byte {
	if containsAny(text, "```") {
		text = fence.ReplaceAll(text, nil)
	}
	if !startsAsJSON.Match(text) {
		return text
	}
	if containsAny(text, "//", "/*") {
		text = slashComment.ReplaceAllFunc(text, withoutComment)
	}
	if containsAny(text, `\ud`, `\uD`) {
		text = surrogatePair.ReplaceAllFunc(text, unescaped)
	}
	return text
}

// containsAny spares a large report the regular expressions, which are slow.
func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

func withoutComment(match []byte) []byte {
	if match[0] != '/' {
		return match
	}
	return bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n")))
}

func unescaped(match []byte) []byte {
	var char string
	if match[1] != 'u' || json.Unmarshal([]byte(`"`+string(match)+`"`), &char) != nil {
		return match
	}
	return []byte(char)
}

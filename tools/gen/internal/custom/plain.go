package custom

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
)

// plain turns the model into the maps, lists and scalars that its JSON describes. Unlike the
// JSON it keeps the keys whose values are empty, so that a missing key is always a template's typo.
func plain(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return plain(v.Elem())
	case reflect.Struct:
		return fields(v)
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i))
		}
		return list
	case reflect.String:
		return v.String()
	}
	if version, ok := v.Interface().(fmt.Stringer); ok {
		if v.IsZero() {
			return ""
		}
		return version.String()
	}
	return v.Interface()
}

func fields(v reflect.Value) map[string]any {
	object := map[string]any{}
	for field, value := range v.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "-" || !field.IsExported():
		case key == "" && field.Anonymous:
			maps.Copy(object, plain(value).(map[string]any))
		default:
			object[key] = plain(value)
		}
	}
	return object
}

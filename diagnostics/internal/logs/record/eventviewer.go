package record

import "strings"

// eventViewer has a row for each language in which Windows's Event Viewer is known to save a CSV file: the names of
// three columns, and of the levels.
var eventViewer = []struct{ level, time, source, information, warning, failure, critical string }{
	{"Level", "Date and Time", "Source", "Information", "Warning", "Error", "Critical"},
	{"Ebene", "Datum und Uhrzeit", "Quelle", "Informationen", "Warnung", "Fehler", "Kritisch"},
	{"Niveau", "Date et heure", "Source", "Information", "Avertissement", "Erreur", "Critique"},
	{"Nivel", "Fecha y hora", "Origen", "Información", "Advertencia", "Error", "Crítico"},
	{"Livello", "Data e ora", "Origine", "Informazioni", "Avviso", "Errore", "Critico"},
	{"Nível", "Data e Hora", "Fonte", "Informações", "Aviso", "Erro", "Crítico"},
	{"Niveau", "Datum en tijd", "Bron", "Informatie", "Waarschuwing", "Fout", "Kritiek"}, //nolint:misspell // It is Dutch.
	{"Уровень", "Дата и время", "Источник", "Сведения", "Предупреждение", "Ошибка", "Критический"},
	{"レベル", "日付と時刻", "ソース", "情報", "警告", "エラー", "重大"},
	{"级别", "日期和时间", "来源", "信息", "警告", "错误", "关键"},
}

// eventViewerKeys is by a column's name in lower case, and eventViewerLevels by a level as it is written.
var eventViewerKeys, eventViewerLevels = func() (map[string]key, map[string]Level) {
	keys, levels := map[string]key{}, map[string]Level{}
	for _, names := range eventViewer {
		keys[strings.ToLower(names.level)] = key{field: levelField, rank: 2}
		keys[strings.ToLower(names.time)] = key{field: timeField, rank: 2, marks: windowsField}
		keys[strings.ToLower(names.source)] = key{field: programField}
		levels[names.information] = Routine
		levels[names.warning] = Warning
		levels[names.failure] = Error
		levels[names.critical] = Fatal
	}
	return keys, levels
}()

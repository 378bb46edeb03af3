apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels: {{ .Values.labels | default dict | toJson }}
data:
  text: {{ .Values.text | quote }}

summary: Built, reviewed by a seat that did not write it, checked and merged
stages:
  - {name: build, kind: build, role: implementer}
  - {name: review, kind: review, role: reviewer}
  - {name: land, kind: land}

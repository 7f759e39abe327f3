apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: framescout
  # Uploads stream through at any size, as the gateway has its own limit, and a question may take minutes.
  # Controllers that read neither family of annotations need the same in their own settings.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
    nginx.org/client-max-body-size: "0"
    nginx.org/proxy-read-timeout: 3600s
    nginx.org/proxy-send-timeout: 3600s
spec:
  tls:
    - hosts: [framescout.example.com]
      secretName: framescout-tls
  rules:
    - host: framescout.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: gateway
                port: { name: http }

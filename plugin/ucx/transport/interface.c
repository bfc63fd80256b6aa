#include "transport/interface.h"

#include "base/config.h"
#include "base/descriptors.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The evidence for an address. Each kind outweighs all the weaker kinds together. */
enum {
    IS_USABLE = 1,
    IS_NOT_LOOPBACK = 2,
    HAS_CONNECTION = 4, /* of this process, to another machine */
    IS_HOST_NAME = 8,
    HAS_CONNECTION_ON_SUBNET = 16,
    LEADS_TO_PROPOSAL = 32,
    IS_NAMED = 64 /* by a setting of the host */
};

/* Each lists names of interfaces, addresses or subnets, with commas between. */
static const char *const host_settings[] = {"FI_TCP_IFACE",
                                            "FI_SOCKETS_IFACE",
                                            "FI_VERBS_IFACE",
                                            "OMPI_MCA_btl_tcp_if_include",
                                            "MPI_UCX_NET_DEVICES",
                                            "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE",
                                            "MPICH_NEMESIS_TCP_NETWORK_IFACE",
                                            "I_MPI_TCP_NETMASK",
                                            "I_MPI_HYDRA_IFACE",
                                            "HYDRA_IFACE"};

typedef struct in6_addr ip_t; /* an IPv4 address is mapped into it */

typedef struct candidate {
    char name[ORIEL_INTERFACE_NAME];
    ip_t ip;
    int subnet_bits, evidence;
} candidate_t;

enum { CANDIDATES_MAX = 64, IP_BITS = 128, IPV4_START = 96 };

typedef struct candidates {
    int count;
    candidate_t items[CANDIDATES_MAX];
} candidates_t;

/* All zeros for any other family. */
static ip_t ip_of(const void *address)
{
    ip_t ip = {0};
    sa_family_t family =
        address == NULL ? AF_UNSPEC : ((const struct sockaddr *)address)->sa_family;
    if (family == AF_INET) {
        ip.s6_addr32[2] = htonl(0xffff);
        ip.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    }
    return family == AF_INET6 ? ((const struct sockaddr_in6 *)address)->sin6_addr : ip;
}

/* `get` is getsockname or getpeername. */
static ip_t ip_of_socket(int fd, __typeof__(getsockname) *get)
{
    struct sockaddr_storage address = {0};
    get(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ip_of(&address);
}

static bool share_bits(ip_t a, ip_t b, long bits)
{
    for (long bit = 0; bit < bits && bit < IP_BITS; bit++)
        if (((a.s6_addr[bit / 8] ^ b.s6_addr[bit / 8]) & 0x80 >> bit % 8) != 0)
            return false;
    return true;
}

static void credit(candidates_t *all, ip_t ip, int evidence)
{
    for (candidate_t *item = all->items; item < all->items + all->count; item++)
        if (share_bits(item->ip, ip, IP_BITS) && (item->evidence & IS_NOT_LOOPBACK) != 0)
            item->evidence |= evidence;
}

static bool is_listed(const char *setting, const candidate_t *item)
{
    for (const char *list = getenv(setting); list != NULL && *list != '\0';) {
        char word[64];
        int length = (int)strcspn(list, ", ");
        snprintf(word, sizeof word, "%.*s", length, list);
        list += length + (list[length] != '\0');
        char *slash = strchrnul(word, '/');
        long bits = *slash == '/' ? strtol(slash + 1, NULL, 10) : IP_BITS;
        *slash = '\0';
        ip_t v4 = {.s6_addr32[2] = htonl(0xffff)}, v6;
        if (strcmp(word, item->name) == 0 ||
            (inet_pton(AF_INET, word, &v4.s6_addr32[3]) == 1 &&
             share_bits(v4, item->ip, IPV4_START + bits)) ||
            (inet_pton(AF_INET6, word, &v6) == 1 && share_bits(v6, item->ip, bits)))
            return true;
    }
    return false;
}

static void add(candidates_t *all, const struct ifaddrs *entry, const char *resources)
{
    char resource[ORIEL_INTERFACE_NAME + 8];
    snprintf(resource, sizeof resource, "tcp/%s ", entry->ifa_name);
    candidate_t item = {.ip = ip_of(entry->ifa_addr), .subnet_bits = IP_BITS};
    if (IN6_IS_ADDR_UNSPECIFIED(&item.ip) || IN6_IS_ADDR_LINKLOCAL(&item.ip) ||
        strstr(resources, resource) == NULL || all->count == CANDIDATES_MAX)
        return;
    snprintf(item.name, sizeof item.name, "%s", entry->ifa_name);
    ip_t mask = ip_of(entry->ifa_netmask);
    for (int word = IN6_IS_ADDR_V4MAPPED(&item.ip) ? 3 : 0; word < 4; word++)
        item.subnet_bits -= __builtin_popcount(~mask.s6_addr32[word]);
    item.evidence = IS_USABLE | ((entry->ifa_flags & IFF_LOOPBACK) != 0 ? 0 : IS_NOT_LOOPBACK);
    for (size_t i = 0; i < sizeof host_settings / sizeof *host_settings; i++)
        item.evidence |= is_listed(host_settings[i], &item) ? IS_NAMED : 0;
    if (is_listed("OMPI_MCA_btl_tcp_if_exclude", &item))
        item.evidence = IS_USABLE;
    all->items[all->count++] = item;
}

/* The host has just run a collective, so its connections show the network that it uses. */
static void credit_connection(int fd, void *context)
{
    candidates_t *all = context;
    ip_t own = ip_of_socket(fd, getsockname), peer = ip_of_socket(fd, getpeername);
    if (IN6_IS_ADDR_UNSPECIFIED(&peer))
        return;
    int evidence = HAS_CONNECTION;
    for (const candidate_t *item = all->items; item < all->items + all->count; item++) {
        if (share_bits(item->ip, peer, IP_BITS))
            return;
        if (share_bits(item->ip, own, IP_BITS) && share_bits(own, peer, item->subnet_bits))
            evidence |= HAS_CONNECTION_ON_SUBNET;
    }
    credit(all, own, evidence);
}

static void credit_host_name(candidates_t *all)
{
    char name[NI_MAXHOST];
    struct addrinfo *found;
    if (gethostname(name, sizeof name) != 0 || getaddrinfo(name, NULL, NULL, &found) != 0)
        return;
    for (const struct addrinfo *entry = found; entry != NULL; entry = entry->ai_next)
        credit(all, ip_of(entry->ai_addr), IS_HOST_NAME);
    freeaddrinfo(found);
}

/* Connecting a datagram socket sends nothing, and makes the kernel choose the source address. */
static void credit_route(candidates_t *all, ip_t to)
{
    struct sockaddr_in v4 = {AF_INET, htons(1), .sin_addr = {to.s6_addr32[3]}};
    struct sockaddr_in6 v6 = {AF_INET6, htons(1), .sin6_addr = to};
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(&to);
    int fd = socket(is_v4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    if (connect(fd, is_v4 ? (struct sockaddr *)&v4 : (struct sockaddr *)&v6,
                is_v4 ? sizeof v4 : sizeof v6) == 0)
        credit(all, ip_of_socket(fd, getsockname), LEADS_TO_PROPOSAL);
    close(fd);
}

static candidate_t best_of(const candidates_t *all)
{
    candidate_t best = {0};
    for (const candidate_t *item = all->items; item < all->items + all->count; item++)
        best = item->evidence > best.evidence ? *item : best;
    return best;
}

static candidate_t find_best(const char *resources, const ip_t *proposed)
{
    candidates_t all = {0};
    struct ifaddrs *entries;
    if (getifaddrs(&entries) != 0)
        return best_of(&all);
    for (const struct ifaddrs *entry = entries; entry != NULL; entry = entry->ifa_next)
        add(&all, entry, resources);
    freeifaddrs(entries);
    oriel_descriptors_list(credit_connection, &all);
    if (proposed != NULL)
        credit_route(&all, *proposed);
    if (all.count > 1 && best_of(&all).evidence < IS_HOST_NAME) /* it may ask a name server */
        credit_host_name(&all);
    return best_of(&all);
}

/* Above its part of the address each word has the evidence and the rank, so one rank wins all. */
oriel_proposal_t oriel_interface_propose(const char *resources, int rank)
{
    candidate_t best = find_best(resources, NULL);
    oriel_proposal_t proposal = {0};
    for (int i = 0; best.evidence != 0 && i < 4; i++)
        proposal.words[i] =
            (int64_t)best.evidence << 56 | (int64_t)(rank & 0xffffff) << 32 | best.ip.s6_addr32[i];
    return proposal;
}

void oriel_interface_choose(const char *resources, const oriel_proposal_t *best,
                            char name[ORIEL_INTERFACE_NAME])
{
    ip_t ip;
    for (int i = 0; i < 4; i++)
        ip.s6_addr32[i] = (uint32_t)best->words[i];
    candidate_t chosen = find_best(resources, best->words[0] != 0 ? &ip : NULL);
    memcpy(name, chosen.name, ORIEL_INTERFACE_NAME);
}

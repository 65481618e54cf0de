# Broader groups of the sets' classes, for scoring the names of a tree's upper levels. They are model-labelled, from the
# classes' names alone. A class that is not listed has no group.
things:
  bird: [emu, flamingo, flamingo_head, ibis, pigeon, rooster]
  boat: [ferry, ketch, schooner]
  building: [minaret, pagoda, pyramid]
  cartoon: [garfield, snoopy]
  device: [binocular, camera, cellphone, headphone, laptop, watch]
  flower: [lotus, sunflower, water_lilly]
  food: [pizza, strawberry]
  furniture: [ceiling_fan, chair, chandelier, lamp, windsor_chair]
  insect or spider: [ant, butterfly, dragonfly, mayfly, scorpion, tick]
  mammal: [Leopards, beaver, cougar_body, cougar_face, dalmatian, dolphin, elephant, gerenuk, hedgehog, kangaroo, llama,
    okapi, panda, platypus, rhino, wild_cat]
  musical instrument: [accordion, electric_guitar, euphonium, grand_piano, mandolin, saxophone]
  person: [Faces]
  reptile: [brontosaurus, crocodile, crocodile_head, hawksbill, stegosaurus]
  tool: [scissors, stapler, wrench]
  tree: [bonsai, joshua_tree]
  vehicle: [Motorbikes, airplanes, car_side, helicopter]
  water animal: [bass, crab, crayfish, lobster, nautilus, octopus, sea_horse, starfish]
  weapon: [cannon, revolver]

# "A to B" is a run of classes in the order of their WordNet ids, which keeps living things of one kind together.
web:
  amphibian: [European fire salamander to tailed frog]
  ball: [baseball, basketball, croquet ball, golf ball, ping-pong ball, rugby ball, soccer ball, tennis ball, volleyball]
  bird: [cock to great grey owl, black grouse to black swan, white stork to albatross]
  boat: [aircraft carrier, canoe, catamaran, container ship, fireboat, gondola, lifeboat, liner, pirate, schooner,
    speedboat, submarine, trimaran, yawl]
  building: [barn, boathouse, castle, church, cinema, greenhouse, monastery, mosque, palace, planetarium, stupa]
  butterfly: [admiral to lycaenid]
  car or truck: [ambulance, beach wagon, cab, convertible, fire engine, garbage truck, jeep, limousine, minivan, Model T,
    moving van, pickup, police van, racer, sports car, tow truck, trailer truck]
  cat: [tabby to cheetah]
  clock: [analog clock, digital clock, digital watch, hourglass, stopwatch, sundial, wall clock]
  clothing: [abaya, academic gown, apron, bikini, bow tie, cardigan, cloak, fur coat, gown, hoopskirt, jean, jersey,
    kimono, lab coat, maillot, military uniform, miniskirt, overskirt, pajama, poncho, sarong, stole, suit, sweatshirt,
    swimming trunks, trench coat, vestment, Windsor tie]
  crustacean: [Dungeness crab to isopod]
  dog: [Chihuahua to Mexican hairless]
  fish: [tench to stingray, barracouta to puffer]
  fruit: [Granny Smith to pomegranate]
  fungus: [mushroom, coral fungus to bolete]
  furniture: [barber chair, bookcase, chiffonier, china cabinet, cradle, crib, desk, dining table, folding chair,
    four-poster, rocking chair, studio couch, throne, wardrobe]
  hoofed animal: [sorrel to llama]
  insect: [tiger beetle to damselfly]
  landscape: [alp, cliff to volcano]
  lizard: [banded gecko to Komodo dragon]
  meal: [guacamole to hotdog, carbonara to burrito]
  monkey or ape: [orangutan to squirrel monkey]
  musical instrument: [accordion, acoustic guitar, banjo, bassoon, cello, cornet, drum, electric guitar, flute,
    French horn, gong, grand piano, harmonica, harp, maraca, marimba, oboe, ocarina, organ, panpipe, sax, steel drum,
    trombone, upright, violin]
  rodent: [hamster to guinea pig]
  shop: [bakery, barbershop, bookshop, butcher shop, confectionery, grocery store, shoe shop, tobacco shop, toyshop]
  snake: [thunder snake to sidewinder]
  spider: [black and gold garden spider to wolf spider]
  tool: [can opener, chain saw, cleaver, corkscrew, hammer, hatchet, plane, power drill, screwdriver, shovel]
  turtle: [loggerhead to box turtle]
  vegetable: [head cabbage to cardoon]
  wolf or fox: [timber wolf to grey fox]
